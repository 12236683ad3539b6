printshellcmds: false
