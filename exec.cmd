@rem `npm start` uses the shell's exec so that signals reach the server. On Windows this stands in for it.
@%*
