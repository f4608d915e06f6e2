"""The HTTP API and the explorer: parse, call, render. It needs the extra `serve`."""
