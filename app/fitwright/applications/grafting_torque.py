"""Melt grafting of glycidyl methacrylate in an internal mixer."""

from fitwright.applications.declaration import Application, Quantity

GRAFTING_TORQUE = Application(
    name="grafting-torque",
    summary="Final mixer torque and grafting level",
    inputs=(
        Quantity("reaction_time_s", "s", "Reaction time", highest=86_400),
        Quantity("dcp_phr", "phr", "Dicumyl peroxide, the initiator", highest=100),
        Quantity("gma_phr", "phr", "Glycidyl methacrylate, the monomer", highest=100),
    ),
    outputs=(
        Quantity("final_torque_nm", "N·m", "Torque at the end of the reaction"),
        Quantity("grafting_wt_pct", "wt%", "Grafted monomer, by mass", highest=100),
    ),
    example={"reaction_time_s": 330, "dcp_phr": 0.4, "gma_phr": 6.0},
)
