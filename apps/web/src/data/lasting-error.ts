import type { UseQueryResult } from '@tanstack/react-query';
import { useState } from 'react';

export type QueryState = Pick<UseQueryResult, 'error' | 'isSuccess'>;

/** A query with no data forgets its error while it tries again. This keeps the error until a try succeeds. */
export function useLastingError({ error, isSuccess }: QueryState): Error | null {
  const [last, setLast] = useState(error);
  const lasting = isSuccess ? null : (error ?? last);
  if (lasting !== last) setLast(lasting);
  return lasting;
}
