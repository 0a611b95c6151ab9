"""Non-blocking sockets: vision and referee receivers, simulator links and the game controller client."""
