//! The program's waits and host signals. A poll that succeeded becomes a wait; one that failed is skipped.

use super::{Call, Engine, objects::create_info};
use crate::{
    adapt::{queues::Ticket, semaphores::Operation},
    device::Device,
    error::{Fault, Result},
};
use ash::vk;
use std::time::{Duration, Instant};
use vklap_format::{
    codec::pointers,
    results::{Activity, QueueId},
    schema::{Command, args},
};

const POLL_INTERVAL: Duration = Duration::from_micros(50);

impl Engine {
    /// False if the call is none of this module's.
    pub(super) fn wait_call(&mut self, call: &mut Call) -> Result<bool> {
        let (succeeded, device) = (call.returned.result() == vk::Result::SUCCESS, self.device.handle());
        // SAFETY: all pointers are decoded, each description has its command's type, and the handles are live.
        unsafe {
            match call.decoded.command() {
                Command::WaitForFences if succeeded => {
                    let args = call.decoded.args::<args::WaitForFences>();
                    self.wait_for_fences(pointers::slice(args.p_fences, args.fence_count), args.wait_all != 0)?;
                }
                Command::GetFenceStatus if succeeded => {
                    self.wait_for_fences(&[call.decoded.args::<args::GetFenceStatus>().fence], true)?
                }
                Command::ResetFences => {
                    let args = call.decoded.args::<args::ResetFences>();
                    pointers::slice(args.p_fences, args.fence_count)
                        .iter()
                        .for_each(|fence| _ = self.lap.fences.remove(fence));
                }
                Command::QueueWaitIdle => self.wait(self.queues.ticket(self.queue_of(call)?))?,
                Command::DeviceWaitIdle => {
                    self.wait_for_device(call.owner)?;
                    // It has no time-out, so it is called only once nothing is left to wait for.
                    if !self.with_queues(|queues, to| queues.poll(to))? {
                        self.device.raw.device_wait_idle()?;
                    }
                }
                Command::WaitSemaphores if succeeded => {
                    let info = create_info::<vk::SemaphoreWaitInfo>(&call.decoded)?;
                    let values = pointers::slice(info.p_values, info.semaphore_count);
                    let waits = pointers::slice(info.p_semaphores, info.semaphore_count).iter().zip(values);
                    self.wait_for_semaphores(
                        waits.map(|(&semaphore, &value)| Operation::new(semaphore, value)).collect(),
                        info.flags,
                    )?;
                }
                Command::GetSemaphoreCounterValue => {
                    let args = call.decoded.args::<args::GetSemaphoreCounterValue>();
                    let waits = args.p_value.as_ref().map(|&value| Operation::new(args.semaphore, value));
                    self.wait_for_semaphores(waits.into_iter().collect(), vk::SemaphoreWaitFlags::empty())?;
                }
                Command::SignalSemaphore => {
                    let info = create_info::<vk::SemaphoreSignalInfo>(&call.decoded)?;
                    let signal = Operation::new(info.semaphore, info.value);
                    self.device.forward(device, &mut call.decoded)?;
                    self.queues.semaphores.submitted(&[], &[signal]);
                    self.with_queues(|queues, to| queues.pump(to))?;
                }
                Command::GetEventStatus if call.returned.result() == vk::Result::EVENT_SET => {
                    let event = call.decoded.args::<args::GetEventStatus>().event;
                    self.poll_until(|device| Ok(device.raw.get_event_status(event)?))?;
                }
                Command::GetQueryPoolResults if succeeded => {
                    let mut args = args::GetQueryPoolResults { device, ..*call.decoded.args() };
                    let mut results = vec![0u64; args.data_size.min(1 << 30).div_ceil(8)];
                    (args.p_data, args.data_size) = (results.as_mut_ptr().cast(), args.data_size.min(1 << 30));
                    args.flags &= !vk::QueryResultFlags::WAIT;
                    self.poll_until(|device| Ok(device.call(args)? != vk::Result::NOT_READY))?;
                }
                Command::SetEvent | Command::ResetEvent | Command::ResetQueryPool => {
                    self.device.forward(device, &mut call.decoded)?
                }
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    pub(crate) fn wait(&mut self, ticket: Ticket) -> Result {
        self.with_queues(|queues, to| queues.wait(ticket, to))
    }

    pub(super) fn wait_for_device(&mut self, owner: usize) -> Result {
        let device = self.lap.devices[owner].recorded_device;
        for queue in (0..self.queues.all.len() as u32).map(QueueId) {
            if self.queues.all[queue.index()].recorded.is_none_or(|queue| queue.device == device) {
                self.wait(self.queues.ticket(queue))?;
            }
        }
        Ok(())
    }

    /// A fence without a ticket was created signalled, or signalled from outside the trace.
    fn wait_for_fences(&mut self, fences: &[vk::Fence], all: bool) -> Result {
        let mut tickets = fences.iter().filter_map(|fence| self.lap.fences.get(fence).copied()).collect::<Vec<_>>();
        if !all {
            tickets.sort_by_key(|&ticket| (self.queues.is_held(ticket), ticket.serial));
            tickets.truncate(usize::from(tickets.first().is_some_and(|&first| !self.queues.is_held(first))));
        }
        tickets.into_iter().try_for_each(|ticket| self.wait(ticket))
    }

    fn wait_for_semaphores(&mut self, mut waits: Vec<Operation>, flags: vk::SemaphoreWaitFlags) -> Result {
        for wait in &waits {
            if !flags.contains(vk::SemaphoreWaitFlags::ANY) {
                self.with_queues(|queues, to| queues.release(wait, to))?;
            }
        }
        let semaphores = &self.queues.semaphores;
        waits.retain(|wait| semaphores.is_timeline(wait.semaphore) && semaphores.is_signalled(wait));
        if waits.is_empty() {
            return Ok(());
        }
        let (semaphores, values): (Vec<_>, Vec<_>) = waits.iter().map(|wait| (wait.semaphore, wait.value)).unzip();
        let mut info = vk::SemaphoreWaitInfo::default().flags(flags).semaphores(&semaphores).values(&values);
        let (began, timeout) = (Instant::now(), self.device.timeout_ns());
        // SAFETY: the semaphores are live timelines.
        unsafe {
            self.device.call(args::WaitSemaphores {
                device: self.device.handle(),
                p_wait_info: (&raw mut info).cast(),
                timeout,
            })
        }?
        .result()?;
        self.timing.host_span(Activity::Wait, self.awaited_frame(), began);
        self.with_queues(|queues, to| queues.poll(to)).map(drop)
    }

    /// Waits until `is_ready`, or until nothing is running that could make it so.
    fn poll_until(&mut self, mut is_ready: impl FnMut(&Device) -> Result<bool>) -> Result {
        let began = Instant::now();
        while self.with_queues(|queues, to| queues.poll(to))? && !is_ready(&self.device)? {
            if began.elapsed() > self.device.timeout {
                return Err(Fault::TimedOut);
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        self.timing.host_span(Activity::Wait, self.awaited_frame(), began);
        self.with_queues(|queues, to| queues.poll(to)).map(drop)
    }
}
