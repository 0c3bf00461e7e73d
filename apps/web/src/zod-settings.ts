import * as z from 'zod';

// Zod would otherwise try `new Function`, which the Content-Security-Policy forbids and reports.
z.config({ jitless: true });
