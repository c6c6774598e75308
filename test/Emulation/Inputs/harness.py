"""Wraps a few PTX statements in a kernel, for the emulator's own tests."""

import numpy as np
from emulator.launch import Launch, Options
from emulator.machine import run
from emulator.parser import parse

FRAME = """.version 8.8
.target sm_100a
.address_size 64
.shared .align 1024 .b8 tile[4096];
.shared .align 8 .b64 bar;
.shared .align 4 .b32 slot;
%s
.entry k(.param .u64 out, .param .u64 in) {
  .reg .b32 %%r<32>, %%t, %%rank, %%tile;
  .reg .b16 %%h<4>;
  .reg .b64 %%d<8>, %%out, %%in, %%mine;
  .reg .pred %%p<4>, %%first;
  ld.param.u64 %%out, [out];
  ld.param.u64 %%in, [in];
  mov.u32 %%t, %%tid.x;
  mov.u32 %%rank, %%cluster_ctarank;
  mov.u32 %%tile, tile;
  setp.eq.u32 %%first, %%t, 0;
  mad.wide.u32 %%mine, %%t, 4, %%out;
  %s
}
"""
ALLOCATE = """
  setp.lt.u32 %p3, %t, 32;
  @%p3 tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 64;
  bar.sync 0;
  ld.shared.b32 %r31, [slot];
"""


def module(body, functions=""):
    return parse(FRAME % (functions, body))


def options(threads=32, ctas=1, **others):
    return Options(
        block=(threads, 1, 1), cluster=(ctas, 1, 1), buffer_bytes=8192, **others
    )


def execute(body, functions="", schedule=0, **settings):
    """Returns the initial and the final contents of memory, by name, as 32-bit words."""
    launch = Launch(module(body, functions), options(**settings))
    initial = {region.name: region.initial for region in launch.regions}
    final = initial | run(launch, schedule).contents
    return [
        {
            name: np.frombuffer(data.tobytes(), "<u4", len(data) // 4)
            for name, data in each.items()
        }
        for each in (initial, final)
    ]


def per_thread(body, functions="", threads=32, **settings):
    """What each thread leaves in %r0."""
    _, final = execute(
        f"{body} st.global.b32 [%mine], %r0;", functions, threads=threads, **settings
    )
    return final["arg0"][:threads].tolist()
