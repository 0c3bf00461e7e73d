import type { KeyboardEvent } from 'react';

const DIRECTIONS: Record<string, [x: number, y: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** An arrow key moves the focus to the nearest link on that side, preferring one that is in line. */
export function focusByArrowKey(event: KeyboardEvent): void {
  const direction = DIRECTIONS[event.key];
  if (!direction || event.altKey || event.metaKey || !(event.target instanceof HTMLAnchorElement)) return;
  const [x, y] = direction;
  const from = event.target.getBoundingClientRect();
  const candidates = [...event.currentTarget.querySelectorAll('a')].flatMap((link) => {
    const { left, top } = link.getBoundingClientRect();
    // In boxes, which are wider than they are high.
    const [across, down] = [(left - from.left) / from.width, (top - from.top) / from.height];
    const [ahead, aside] = [across * x + down * y, Math.abs(across * y + down * x)];
    return ahead >= 1 ? { link, distance: ahead + 2 * aside } : [];
  });
  const [nearest] = candidates.sort((a, b) => a.distance - b.distance);
  if (!nearest) return;
  event.preventDefault();
  nearest.link.focus();
}
