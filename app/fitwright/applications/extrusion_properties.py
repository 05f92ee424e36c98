"""Polypropylene reinforced by a thermoset that forms in a twin-screw extruder."""

from fitwright.applications.declaration import Application, Quantity

EXTRUSION_PROPERTIES = Application(
    name="extrusion-properties",
    summary="Mechanical properties of a reactively extruded compound",
    inputs=(
        Quantity("screw_speed_rpm", "rpm", "Screw speed", highest=5_000),
        Quantity("flow_rate_kg_h", "kg/h", "Flow rate at the exit", highest=200_000),
        Quantity("temperature_c", "°C", "Barrel temperature", highest=450),
        Quantity("ts_phase_pct", "%", "Share of the dispersed thermoset phase", highest=100),
        Quantity("ppgma_ts_ratio", None, "Compatibiliser (PP-g-MA) to thermoset", highest=1_000),
        Quantity("ts_ratio", None, "The thermoset's own mixing ratio", highest=1_000),
    ),
    outputs=(
        Quantity("young_modulus_mpa", "MPa", "Young's modulus"),
        Quantity("yield_stress_mpa", "MPa", "Stress at yield"),
        Quantity("break_stress_mpa", "MPa", "Stress at break"),
        Quantity("break_strain_pct", "%", "Strain at break"),
        Quantity("impact_kj_m2", "kJ/m²", "Notched Charpy impact strength at room temperature"),
    ),
    example={
        "screw_speed_rpm": 300,
        "flow_rate_kg_h": 5,
        "temperature_c": 230,
        "ts_phase_pct": 14,
        "ppgma_ts_ratio": 1.2,
        "ts_ratio": 0.4,
    },
)
