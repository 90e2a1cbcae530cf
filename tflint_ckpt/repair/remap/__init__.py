"""Writing a name-based checkpoint again, under the keys that other code asks for."""
