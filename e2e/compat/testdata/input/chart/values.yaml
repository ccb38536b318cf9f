greeting: first
