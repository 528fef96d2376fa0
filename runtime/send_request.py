"""Sends the request that the server gives it to a program in this sandbox."""

from sidestep_runtime.isolation import load

load("sidestep_runtime.web.client").main()
