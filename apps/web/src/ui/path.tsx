/** A path on one line. Where it does not fit, its folders give way before its last part. */
export function Path({ path }: { path: string }) {
  const cut = path.lastIndexOf('/') + 1;
  return (
    <code className="path" title={path}>
      <span className="one-line">{path.slice(0, cut)}</span>
      <span className="one-line">{path.slice(cut)}</span>
    </code>
  );
}
