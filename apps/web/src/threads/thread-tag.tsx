/** Ids such as `track:BlueLake:bd-7` differ at their ends, so a long one is cut at its start. */
export function ThreadId({ id }: { id: string }) {
  return (
    <span className="thread-id one-line" dir="rtl" title={id}>
      <bdi>{id}</bdi>
    </span>
  );
}

/** A thread's id in a list, unless the server made it up, in which case it says nothing. */
export function ThreadTag({ id }: { id: string }) {
  return /^msg-\d+$/.test(id) ? null : <ThreadId id={id} />;
}
