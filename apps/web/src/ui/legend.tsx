/** Keys or pieces of syntax, each with its meaning. */
export function Legend({ tag: Tag, meanings }: { tag: 'kbd' | 'code'; meanings: string[][] }) {
  return (
    <dl className="legend">
      {meanings.map(([term, meaning]) => (
        <div key={term}>
          <dt>
            <Tag>{term}</Tag>
          </dt>
          <dd>{meaning}</dd>
        </div>
      ))}
    </dl>
  );
}
