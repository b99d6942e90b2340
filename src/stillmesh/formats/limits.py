"""How much a file may ask for. Each limit is checked before the memory is allocated."""

FILE_BYTES = 4 << 30
# Compression, sparse data and reuse let a small file describe a huge model. What it decodes to
# may be this allowance, plus this multiple of the bytes that were read.
DECODED_ALLOWANCE = 256 << 20
DECODED_MULTIPLE = 100
# A larger image is scaled down to these, so that several fit in a screen's default limits.
IMAGE_SIDE = 16384
IMAGE_PIXELS = 1 << 27
MODEL_PIXELS = 1 << 30  # of all a model's images, as they are kept
NODES = 1 << 20
NODE_DEPTH = 1000
PLACED_PARTS = 1 << 24
CONCAVE_CORNERS = 1 << 14
MAGNITUDE = 1e30  # of any coordinate or other number
XML_DEPTH = 400
