export { type Checkout, findCheckout } from './find-checkout.ts';
export { listWorktrees } from './list-worktrees.ts';
export { realPath } from './real-path.ts';
