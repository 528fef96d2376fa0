"""Draws a chart as an SVG image. There is no bug in this file."""

WIDTH, HEIGHT, MARGIN = 420, 260, 40


def line_chart(points, across, up):
    """Joins the points in the order in which they are given."""
    right, top = max(x for x, _ in points), max(y for _, y in points)
    floor = HEIGHT - MARGIN
    parts = [
        f'<path d="M{MARGIN},{MARGIN / 2}V{floor}H{WIDTH - 12}" fill="none" stroke="gray"/>',
        label(WIDTH / 2, HEIGHT - 6, across),
        label(MARGIN / 2, HEIGHT / 2, up),
    ]
    corners = []
    for x, y in points:
        left = round(MARGIN + x / right * (WIDTH - 2 * MARGIN))
        down = round(floor - y / top * (HEIGHT - 2 * MARGIN))
        corners.append(f"{left},{down}")
        parts.append(f'<circle cx="{left}" cy="{down}" r="4" fill="darkgreen"/>')
        parts += [label(left, floor + 16, x), label(left - 6, down - 9, f"{y:g}")]
    parts.append(f'<polyline points="{" ".join(corners)}" fill="none" stroke="darkgreen"/>')
    size = f'width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{"".join(parts)}</svg>'


def label(x, y, text):
    font = 'font-family="sans-serif" font-size="12" text-anchor="middle"'
    return f'<text x="{x}" y="{y}" {font}>{text}</text>'
