// A triangle that covers the target. Its instance number is how many rounds of work each pixel gets.

struct Corner {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat) rounds: u32,
}

@vertex
fn corner(@builtin(vertex_index) index: u32, @builtin(instance_index) rounds: u32) -> Corner {
    return Corner(vec4(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 0.0, 1.0), rounds);
}

@fragment
fn pixel(corner: Corner) -> @location(0) vec4<f32> {
    var value = u32(corner.position.x) + 256u * u32(corner.position.y);
    for (var round = 0u; round < corner.rounds; round++) {
        value = (value ^ (value >> 15u)) * 0x2c1b3c6du + round;
    }
    return unpack4x8unorm(value);
}
