"""Result directories: atomic writes, resuming and format versions."""
