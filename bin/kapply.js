#!/usr/bin/env node
require('./launcher.js').run('kapply');
