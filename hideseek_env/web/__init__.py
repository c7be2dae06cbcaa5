"""Play, watch, draw and record in a browser. `hideseek serve` runs it; it needs the extra `web`."""
