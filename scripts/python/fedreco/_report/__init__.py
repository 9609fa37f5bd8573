"""The page of `fedreco report`."""
