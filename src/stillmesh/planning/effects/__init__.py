"""What a frame may ask for beyond plain lighting. None of it is imported until one does."""
