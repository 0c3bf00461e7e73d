/** A variable's value. Empty is unset, and so is `${NAME}`, which a host passes on when it has nothing to put there. */
export function variable(name: string): string | undefined {
  const value = process.env[name];
  return value && !/^\$\{.*\}$/.test(value) ? value : undefined;
}
