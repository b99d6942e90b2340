"""The `#define`s that effects and a material's layers add to a variant of the surface shader."""

from typing import Any

from stillmesh.planning.encoding.variants import Effects
from stillmesh.world.materials.layers import LAYER_MAPS
from stillmesh.world.materials.snapshot import CATCHES, TRANSMITS, MaterialSnapshot


def effect_features(
    material: MaterialSnapshot, effects: Effects, defined: dict[str, Any]
) -> dict[str, Any]:
    """The `#define`s to add to a variant that already has those in `defined`."""
    lit, layers = defined["LIT"], material.layers
    catches = bool(material.traits & CATCHES)
    added: dict[str, Any] = {
        "PEELED": effects.peeled,
        "GLOW": effects.glow,
        "CATCHER": catches and defined["COLOR_PASS"] and not defined["EDGES"],
    }
    if not lit:
        return added
    is_layered, transmits = bool(layers) and not catches, material.traits & TRANSMITS
    # The picture of occlusion is of opaque surfaces, and says nothing of what lies before them.
    is_opaque = not (defined["BLENDED"] or transmits or effects.peeled)
    added |= {
        "ENVIRONMENT": effects.environment,
        "SURROUNDINGS": is_layered or (effects.environment and not catches),
        "SOFT_SHADOWS": effects.soft_shadows and bool(defined["SHADOW_TAPS"]),
        # Peeled glass has no sampler to spare for these.
        "LAMPS": effects.lamps
        * (material.params.receives_shadows and not (effects.peeled and transmits)),
        "SCREEN_OCCLUSION": effects.screen_occlusion and (is_opaque or catches),
    }
    if layers and is_layered:
        added |= {"LAYERS": True, **{name.upper(): True for name in layers.features}}
        added["LAYER_TABLE"] = defined["MATERIAL_TABLE"] and material.has_spare_unit
        for name in LAYER_MAPS:
            if defined.get(name.upper()):
                unit = layers.units[name]
                added |= {name.upper(): f"sm_{unit}", f"LAYER_{unit.upper()}": True}
    return added
