"""Drawing many views at once, as the tiles of one target.

Each geometry is one instanced call for all the views. An entry of its list names a row and a view,
and the vertex shader moves the instance into that view's tile and clips it there.
"""
