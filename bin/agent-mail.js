#!/usr/bin/env node
// The hook runs around every tool call of an agent, so it has a small bundle of its own.
const isHook = /^hook( --wait)?$/.test(process.argv.slice(2).join(' '));
await import(isHook ? '../dist/hook.js' : '../dist/cli.js');
