// Past `unifySeparators`, every backslash is an escape and is followed by one of [](){}.

export function unifySeparators(pattern: string): string {
  return pattern.replace(pattern.includes('/') ? /\\(?![[\](){}])/g : /\\/g, '/');
}

export function escapeGroups(text: string): string {
  return text.replace(/[[\](){}]/g, '\\$&');
}

export function removeEscapes(text: string): string {
  return text.replaceAll('\\', '');
}

/** Pattern text that stands for a literal name. */
export function escapeName(name: string): string {
  // No pattern can hold a backslash or a control character, so `?` stands in and errs towards a conflict.
  return name.replace(/[*?[\](){}\\\p{Cc}\p{Cs}]/gu, (character) => {
    // A backslash before a wildcard would be a separator. A range of one character is a class wherever it stands.
    if ('*?'.includes(character)) return `[${character}-${character}]`;
    return '[](){}'.includes(character) ? `\\${character}` : '?';
  });
}
