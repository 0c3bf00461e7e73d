import type { RefObject } from 'react';
import type { VListHandle } from 'virtua';
import { navigate } from '../state/navigation.ts';
import { useShortcut } from '../state/shortcut.ts';

/** j and k open the next and the previous row of a list. A row with no address, such as a heading, is skipped. */
export function useRowKeys<Row>(
  list: RefObject<VListHandle | null>,
  rows: Row[],
  isOpen: (row: Row) => boolean,
  addressOf: (row: Row) => string | undefined,
): void {
  function step(by: 1 | -1) {
    const open = rows.findIndex(isOpen);
    for (let index = open < 0 ? 0 : open + by; ; index += open < 0 ? 1 : by) {
      const row = rows[index];
      if (row === undefined) return;
      const address = addressOf(row);
      if (!address) continue;
      navigate(address);
      list.current?.scrollToIndex(index, { align: 'nearest' });
      return;
    }
  }
  useShortcut('j', () => step(1));
  useShortcut('k', () => step(-1));
}
