"""The web server, to play, watch, draw and record in a browser. It needs the extra `web`."""
