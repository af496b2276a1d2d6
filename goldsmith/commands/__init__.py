"""One module per command. Those that need Django import the apps after setting it up."""
