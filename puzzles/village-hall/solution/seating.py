"""The seating plan of a village hall. Rows have letters, and seats count from 1."""

FREE = "."


def empty_plan(blocks):
    """Each block is a number of rows, and the seats in each of them."""
    plan = []
    for rows, seats in blocks:
        for _ in range(rows):
            row = [FREE] * seats
            plan.append(row)
    return plan


def book(plan, ticket, initial):
    """Takes a seat such as "B3" for someone, unless it is taken."""
    letter, number = ord(ticket[0]) - ord("A"), int(ticket[1:]) - 1
    if plan[letter][number] != FREE:
        return False
    plan[letter][number] = initial
    return True


def free_seats(plan):
    return sum(row.count(FREE) for row in plan)
