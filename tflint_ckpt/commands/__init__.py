"""What each command does. The command line, the API and the server all come through here."""
