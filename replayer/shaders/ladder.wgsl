// Work that takes as long as its number of rounds.

fn stir(seed: u32, rounds: u32) -> u32 {
    var value = seed;
    for (var round = 0u; round < rounds; round++) {
        value = (value ^ (value >> 15u)) * 0x2c1b3c6du + round;
    }
    return value;
}

struct Corner {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat) rounds: u32,
}

// A triangle that covers the viewport. Its instance number is the rounds.
@vertex
fn corner(@builtin(vertex_index) index: u32, @builtin(instance_index) rounds: u32) -> Corner {
    return Corner(vec4(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 0.0, 1.0), rounds);
}

@fragment
fn pixel(corner: Corner) -> @location(0) vec4<f32> {
    return unpack4x8unorm(stir(u32(corner.position.x) + 256u * u32(corner.position.y), corner.rounds));
}

@group(0) @binding(0) var<storage, read_write> sink: u32;

// The yardstick. Results are compared by its time across releases, so its work must never change.
@compute @workgroup_size(64)
fn yardstick(@builtin(global_invocation_id) id: vec3<u32>) {
    if stir(id.x, 2048u) == 1u {
        sink = 1u;
    }
}
