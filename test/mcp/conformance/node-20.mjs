import fs from 'node:fs';
import { register } from 'node:module';

if (!fs.globSync) register('./node-20-hooks.mjs', import.meta.url);
