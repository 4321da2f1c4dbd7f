"""What a bake has to say for itself."""

from dataclasses import dataclass, field


@dataclass
class Remarks:
    """Sentences for the user: what was assumed, and what is probably wrong."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        notes = (f"Note     {note}" for note in self.notes)
        return "\n".join([*notes, *(f"Warning  {each}" for each in self.warnings)])


@dataclass
class Summary(Remarks):
    """The figures of a bake, with its notes and warnings. Print it to read it."""

    objects: int = 0
    triangles: int = 0
    atlases: int = 0
    size: int = 0
    #: The share of the atlases that triangles cover.
    coverage: float = 0
    #: Texels per metre, for the median texel.
    density: float = 0
    rays: int = 0
    #: Seconds by stage.
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def figures(self) -> str:
        """The figures alone, as text."""
        stages = ", ".join(f"{name} {seconds:.2f}" for name, seconds in self.seconds.items())
        return (
            f"Baked    {self.triangles:,} triangles in {self.objects:,} "
            f"object{'s' * (self.objects != 1)}, {self.rays:,} rays a texel\n"
            f"Atlas    {self.atlases} of {self.size} x {self.size}, {self.coverage:.0%} used, "
            f"{self.density:.3g} texels per metre\n"
            f"Time     {sum(self.seconds.values()):.2f} s: {stages}"
        )

    def __str__(self) -> str:
        return f"{self.figures}\n{super().__str__()}".rstrip("\n")
