"""From the errors in a log to the lines and settings behind them."""
