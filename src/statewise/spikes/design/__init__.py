"""From spike times, trials and events to binned counts and their regressors."""
