"""art_sample.py FILE [FRAMES]: writes a synthetic method trace of a made-up shopping app."""

import random
import sys
from dataclasses import dataclass, field
from pathlib import Path

from sources.art.art_trace import Trace


@dataclass
class Call:
    method: str
    work: int = 20  # microseconds of its own, on the processor
    callees: list["Call"] = field(default_factory=list)
    wait: int = 0  # microseconds off the processor
    chance: float = 1.0


def chain(*methods: str, leaves: list[Call]) -> Call:
    for method in reversed(methods):
        leaves = [Call(method, callees=leaves)]
    return leaves[0]


APP = "com.example.shop"
BIND = Call(
    f"{APP}.ui.ProductAdapter.onBindViewHolder",
    150,
    [
        Call(f"{APP}.ui.PriceFormatter.format", 90, [Call("java.text.DecimalFormat.<init>", 420)]),
        Call("android.widget.TextView.setText", 160, [Call("android.text.Html.fromHtml", 380)]),
        Call(
            f"{APP}.images.Thumbnails.load",
            callees=[Call("android.graphics.BitmapFactory.decodeFile", 9000, wait=6000)],
            chance=0.08,
        ),
    ],
)
MEASURE = chain(
    "android.view.View.measure",
    "android.widget.LinearLayout.onMeasure",
    leaves=[
        chain("android.widget.TextView.onMeasure", leaves=[Call("android.text.Layout.wrap", 900)]),
        Call("android.widget.ImageView.onMeasure", 120),
    ],
)
FRAME = chain(
    "android.os.Handler.dispatchMessage",
    "android.view.Choreographer.doFrame",
    "android.view.ViewRootImpl.performTraversals",
    leaves=[
        chain("androidx.recyclerview.widget.RecyclerView.onLayout", leaves=[BIND, MEASURE, BIND]),
        chain(
            "android.view.View.draw",
            leaves=[
                Call(f"{APP}.ui.Stars.onDraw", 300, [Call("android.graphics.Canvas.scale", 650)]),
                Call("android.view.ThreadedRenderer.syncAndDrawFrame", 250, wait=900),
            ],
        ),
    ],
)
POLL = Call("android.os.MessageQueue.nativePollOnce", wait=1800)
IDLE = Call("android.os.MessageQueue.next", 15, [POLL])
FETCH = chain(
    f"{APP}.data.Catalogue.refresh",
    leaves=[
        Call("java.net.SocketInputStream.read", 60, wait=5000),
        Call(f"{APP}.data.Products.parse", 500, [Call("android.util.JsonReader.nextString", 900)]),
        Call("android.database.sqlite.SQLiteDatabase.insert", 400, wait=700),
    ],
)
THREADS = {
    "main": ("android.os.Looper.loop", [FRAME, IDLE]),
    "catalogue-worker": ("java.lang.Thread.run", [FETCH]),
    "FinalizerDaemon": ("java.lang.Daemons$Daemon.run", [Call("java.lang.Object.wait", wait=8000)]),
}


@dataclass
class Thread:
    trace: Trace
    tid: int
    dice: random.Random
    wall: int = 0
    cpu: int = 0

    def run(self, call: Call) -> None:
        if self.dice.random() >= call.chance:
            return
        self.trace.enter(self.tid, call.method, self.wall, self.cpu)
        work = round(call.work * self.dice.uniform(0.6, 1.4))
        self.cpu += work
        self.wall += work + round(call.wait * self.dice.uniform(0.6, 1.4))
        for callee in call.callees:
            self.run(callee)
        self.trace.exit(self.tid, call.method, self.wall, self.cpu)


def sample_trace(frames: int = 200, seed: int = 1) -> Trace:
    trace = Trace(pid=4200, threads=dict(enumerate(THREADS, start=4200)))
    for tid, (root, loop) in zip(trace.threads, THREADS.values()):
        Thread(trace, tid, random.Random(seed + tid)).run(Call(root, callees=loop * frames))
    trace.events.sort(key=lambda event: event.wall)
    return trace


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(sample_trace(*map(int, sys.argv[2:])).buffered())
