import stillmesh as sm

ring = sm.Mesh.torus(color="gold", material=sm.Material(metallic=1, roughness=0.35))


def update(frame, tick):
    frame.draw(ring, rotation=sm.rotation((1, 0, 0), 45 * tick.time))


sm.run(update)  # a window if there is a display, else a browser address is printed
