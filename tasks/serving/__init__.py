"""What `serve` starts and watches: a broker, a web server and a worker."""
