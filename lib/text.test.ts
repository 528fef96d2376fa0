import { expect, test } from 'vitest';
import { BoundedText, keepEnds } from './text';

test('a cut always shortens the text, and counts what it left out', () => {
  for (let length = 90; length < 200; length++) {
    const text = Array.from({ length }, (_, at) => 'abcdefg'[at % 7]).join('');
    const kept = keepEnds(text, 100);
    const inPieces = [...text].reduce((all, piece) => all.append(piece), new BoundedText(100));
    expect(inPieces.toString()).toBe(kept);
    const cut = `${text.slice(0, 50)}\n[… ${length - 100} characters left out …]\n${text.slice(-50)}`;
    expect(kept).toBe(cut.length < length ? cut : text);
  }
});
