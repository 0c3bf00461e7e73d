export { type Server, type ServerOptions, startServer } from './server.ts';
export { StartupError } from './startup-error.ts';
