//! Runs the bundled model from Rust, through the C interface and with no crate.
//!
//!     rustc examples/classify.rs -L PREFIX/lib && LD_LIBRARY_PATH=PREFIX/lib ./classify

use std::ffi::{c_void, CStr, CString};
use std::os::raw::c_char;
use std::ptr::{null, null_mut};

const F32: i32 = 1;
const CLASSES: usize = 10;

#[repr(C)]
struct Tensor {
    name: *const c_char,
    data: *mut c_void,
    element_type: i32,
    rank: i32,
    shape: [i64; 8],
}

#[link(name = "muntin")]
extern "C" {
    fn muntin_last_error() -> *const c_char;
    fn muntin_model_load(path: *const c_char, options: *const c_void, model: *mut *mut c_void) -> i32;
    fn muntin_model_destroy(model: *mut c_void);
    fn muntin_session_create(model: *const c_void, options: *const c_void, session: *mut *mut c_void) -> i32;
    fn muntin_session_destroy(session: *mut c_void);
    fn muntin_session_run_into(
        session: *mut c_void,
        inputs: *const Tensor,
        input_count: usize,
        outputs: *const Tensor,
        output_count: usize,
        options: *const c_void,
    ) -> i32;
}

fn check(status: i32) -> Result<(), String> {
    match status {
        0 => Ok(()),
        _ => Err(unsafe { CStr::from_ptr(muntin_last_error()) }.to_string_lossy().into_owned()),
    }
}

fn tensor(values: &mut [f32], sizes: &[i64]) -> Tensor {
    let mut shape = [0; 8];
    shape[..sizes.len()].copy_from_slice(sizes);
    let data = values.as_mut_ptr().cast();
    Tensor { name: null(), data, element_type: F32, rank: sizes.len() as i32, shape }
}

struct Session(*mut c_void);

impl Session {
    fn open(path: &str) -> Result<Session, String> {
        let path = CString::new(path).map_err(|error| error.to_string())?;
        let (mut model, mut session) = (null_mut(), null_mut());
        unsafe {
            check(muntin_model_load(path.as_ptr(), null(), &mut model))?;
            let status = muntin_session_create(model, null(), &mut session);
            muntin_model_destroy(model);
            check(status).map(|()| Session(session))
        }
    }

    fn classify(&self, pixels: &mut [f32; 28 * 28]) -> Result<[f32; CLASSES], String> {
        let mut scores = [0.0; CLASSES];
        let (input, output) = (tensor(pixels, &[1, 1, 28, 28]), tensor(&mut scores, &[1, CLASSES as i64]));
        check(unsafe { muntin_session_run_into(self.0, &input, 1, &output, 1, null()) })?;
        Ok(scores)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        unsafe { muntin_session_destroy(self.0) }
    }
}

fn main() -> Result<(), String> {
    let scores = Session::open("examples/quickstart/model.onnx")?.classify(&mut [0.0; 28 * 28])?;
    println!("{:?}", scores);
    assert!((scores.iter().sum::<f32>() - 1.0).abs() < 1e-5);
    assert!(matches!(Session::open("none.onnx"), Err(message) if message.contains("none.onnx")));
    Ok(())
}
