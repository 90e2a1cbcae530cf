"""What an editor asks for while files are being typed: findings, hover text and quick fixes."""
