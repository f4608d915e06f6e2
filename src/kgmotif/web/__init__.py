"""The HTTP API and the explorer. A route parses, calls `Live`, and renders. It needs `serve`.

server      `kgmotif serve`: runs the application in one process or several
sockets     the listening sockets, one for each process
workers     the processes besides the first
app         puts the routes together, turns errors into answers, and watches for updates
security    who may ask: Host, Origin, the token, and the size of a body
routing     what all routes share
reads       the routes that only read
writes      the routes that change the store
requests    the parameters and bodies of the routes, with their limits
responses   the answers that only the API gives; the others are in `kgmotif.schemas`
metrics     the route for Prometheus, and what it counts
shown       the items that users were lately recommended
openapi_ui  the page that shows the API, and its schema
examples    the bodies that the page offers to send
explorer/   the pages that show why something is recommended
"""
