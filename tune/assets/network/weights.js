
//? script
module.exports = {
//? module
export default {
//? all
  ready: {{READY}},
  width: {{WIDTH}},
  scale: {{SCALE}},
  // prettier-ignore
  all: [
{{ROWS}}
  ],
};
