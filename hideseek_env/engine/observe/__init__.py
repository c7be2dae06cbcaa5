"""What agents perceive: sight, heat, planes, the vector, masks, and the state for critics."""
