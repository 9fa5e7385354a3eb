/** What `--help` prints. */

const MODEL = 'MODEL is the model.json of a graph or layers model, or the folder that holds it.';

const COMMON = `  --input-shape [NAME=]DIMS   The shape of an input, such as 1,224,224,3. Repeat it for several inputs.
                              An open batch size is 1 without it.
  --input-range [NAME=]A,B    The range of an input's random values. Default: 0,1, or 0,255 for an int32 image.
  --seconds S                 How long to time the model for. Default: 1.
  --json                      Print the result as JSON.
  -h, --help                  Print this.`;

export const HELP = {
  all: `Usage: fuselane COMMAND MODEL [OPTIONS]

  bench   Time a model beside the stock backends that this project has, and show its slowest steps.
  tune    Find the best WebGPU workgroup sizes for a model on this machine's GPU.

${MODEL}
'fuselane COMMAND --help' lists the options, and 'fuselane --version' prints the version.`,

  bench: `Usage: fuselane bench MODEL [OPTIONS]

Times a model on Fuselane and on each stock backend that this project has, checks that their outputs agree,
and shows the steps that take the time.
${MODEL}

  --threads N                 For each backend that can use them. Default: all the cores.
  --backends LIST             Compare with only these: fuselane-wasm, tfjs-node, tfjs-node-gpu,
                              tfjs-backend-wasm, tfjs-backend-cpu, or none.
  --steps N                   How many of the slowest steps to show. Default: 10.
  --timeout S                 Give up on another backend after this many seconds more than its timing needs.
                              Default: 120.
${COMMON}

It exits with 1 if the model cannot run, 2 for a wrong option, and 3 if a backend's outputs differ.`,

  tune: `Usage: fuselane tune MODEL [OPTIONS]

Times the candidate workgroup sizes of each of the model's shaders on this machine's GPU, and writes the file
that loadWorkgroups() of 'fuselane/webgpu' takes. It needs the package 'webgpu'.
${MODEL}

  -o, --output FILE           Default: model.workgroups.bin beside model.json. If it exists, the other
                              devices and shaders in it are kept.
${COMMON}`,
};
