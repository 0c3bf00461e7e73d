const NON_ASCII = /[^\0-\x7f]/;

/** No plane after the first two has letters with case. */
const LAST_CASED_CODE = { ascii: 0x7f, unicode: 0x1ffff };

type Folding = { readonly code: number; readonly folded: number };
const foldings: { ascii?: Folding[]; unicode?: Folding[] } = {};

/** Folds one character to one character, so that `?` and classes count the same before and after. */
export function foldCase(text: string): string {
  return NON_ASCII.test(text) ? text.replace(/\p{Changes_When_Casemapped}/gu, foldCharacter) : text.toLowerCase();
}

export function foldCode(code: number): number {
  if (code < 0x80) return code >= 0x41 && code <= 0x5a ? code + 0x20 : code;
  return codeOf(foldCharacter(String.fromCodePoint(code)));
}

/** Every character that folding changes. The Unicode list takes a scan, so it is made on first use. */
export function listFoldings(scope: 'ascii' | 'unicode'): readonly Folding[] {
  foldings[scope] ??= scanFoldings(LAST_CASED_CODE[scope]);
  return foldings[scope];
}

function scanFoldings(lastCode: number): Folding[] {
  const found: Folding[] = [];
  for (let code = 0; code <= lastCode; code++) {
    const folded = foldCode(code);
    if (folded !== code) found.push({ code, folded });
  }
  return found;
}

export function codeOf(character: string): number {
  return character.codePointAt(0) ?? 0;
}

function foldCharacter(character: string): string {
  // Going through upper case joins the letters that have two small forms, such as σ and ς.
  const folded = character.toUpperCase().toLowerCase();
  if (folded.length === character.length) return folded;
  const lower = character.toLowerCase();
  return lower.length === character.length ? lower : character;
}
