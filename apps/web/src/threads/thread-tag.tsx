/** A thread's id in a list, unless the server made it up, in which case it says nothing. */
export function ThreadTag({ id }: { id: string }) {
  return /^msg-\d+$/.test(id) ? null : <span className="thread-id one-line">{id}</span>;
}
